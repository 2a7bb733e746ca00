"""A student drives while a teacher watches, and takes the wheel when it must.

`dangers` says when the student is about to fail, `wheel` who drives, and `agent` steps both as one agent.
"""
