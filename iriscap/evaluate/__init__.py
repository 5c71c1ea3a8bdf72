"""Error rates of a labelled folder, for any trait."""
