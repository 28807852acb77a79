"""Naming what a box holds: traffic lights, signs, and a user's own things.

It imports nothing of the other stages, and runs on the CPU through OpenCV, whichever backend runs the network.
"""
