"""Jobs on models and ensembles other than fitting them."""
