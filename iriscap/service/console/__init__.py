"""The web console: the service's API over HTTP, and a page that calls it.

`settings`, `password` and `certificate` keep its files, and need no extra. The rest needs FastAPI.
"""
