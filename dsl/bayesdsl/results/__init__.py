"""What analyses find, as frozen records of numbers and names. They pickle, and compare by value."""
