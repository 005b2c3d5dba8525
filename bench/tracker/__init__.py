"""A made-up tracker for a real provider: its resources, arguments, releases and statements come from a clone.

python -m bench.tracker CLONE --issues 20000 --seed 1 > issues.jsonl
"""
