"""Each analysis, written once over the models of `inference`."""
