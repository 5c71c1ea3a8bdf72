"""What a person can be known by. The iris, the ear and the face each meet the one protocol in `trait`."""
