"""What ear and face recognition share: reading photographs, their templates and the elastic matcher."""
