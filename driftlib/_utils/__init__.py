"""What several parts need, and none owns."""
