"""Small components that Panel lacks. All of them show text as text."""
