"""Timings and checks of accuracy, which are too slow for the tests."""
