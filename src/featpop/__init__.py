"""Find the few features that detect many kinds of cyberattack, and how far to trust them."""
