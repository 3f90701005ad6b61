"""Tests a user's own adapter on generated usage."""
