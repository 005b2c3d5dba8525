"""What a provider's repository shows about itself."""
