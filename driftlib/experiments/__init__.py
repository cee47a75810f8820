"""What two chapters, or a chapter and a command, share. It may change in any release."""
