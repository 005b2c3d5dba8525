"""The one model of a provider's source: declarations, resources, schemas and changes, at any release."""
