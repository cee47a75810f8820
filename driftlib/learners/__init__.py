"""The estimators that learn batch by batch."""
