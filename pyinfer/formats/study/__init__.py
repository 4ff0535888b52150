"""From a network, mechanisms and evidence to a study."""
