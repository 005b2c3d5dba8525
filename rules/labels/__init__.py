"""Which labels an issue should carry."""
