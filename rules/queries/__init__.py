"""The query language: one parser and one evaluator behind every interface."""
