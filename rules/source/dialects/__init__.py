"""What the names of SDKv2, the plugin framework and one provider's libraries mean."""
