"""The resident process: one API, the socket and the console that expose it, and systemd's watchdog.

Commands import `client` alone, which loads no image code.
"""
