"""From fitted models to metrics and their statistics."""
