"""The statements that vendors and clouds export."""
