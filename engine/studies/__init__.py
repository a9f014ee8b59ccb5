"""Monte-Carlo studies, and the workers that run them."""
