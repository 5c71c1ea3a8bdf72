"""The resident process: one API, the socket that exposes it, and systemd's watchdog.

Commands import `client` alone, which loads no image code.
"""
