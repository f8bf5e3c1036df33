"""From files to stored rows, folds and samples."""
