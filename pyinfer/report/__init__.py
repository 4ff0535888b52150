"""Results as a page, as figures and in notebooks."""
