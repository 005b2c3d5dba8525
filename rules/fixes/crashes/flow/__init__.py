"""Flow analysis of one Go function: where a bad value can come from, and what stands in its way."""
