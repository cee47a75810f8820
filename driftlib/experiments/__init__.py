"""What each chapter of the book computes. Not part of the stable interface."""
