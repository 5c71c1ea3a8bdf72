"""Error rates of a labelled folder. Only `traits` knows what the images show."""
