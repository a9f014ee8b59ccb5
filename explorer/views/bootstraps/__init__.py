"""The Bootstraps tab."""
