"""What the shipped classifiers tell apart, in the order of their outputs."""

UNKNOWN = "unknown"
COLOURS = ("red", "yellow", "green")

# The first classifier looks at every proposal. Four offsets to the edges of the box follow these.
PROPOSAL_CLASSES = ("nothing", *COLOURS, "other light", "other sign", "known sign")
NOTHING, RED, YELLOW, GREEN, OTHER_LIGHT, OTHER_SIGN, KNOWN_SIGN = range(len(PROPOSAL_CLASSES))

# The second looks at what may be a known sign. These are Germany's, in the order of GTSDB's numbers.
SIGN_NAMES = (
    *(f"speed limit {speed}" for speed in (20, 30, 50, 60, 70, 80)),
    *("end of speed limit 80", "speed limit 100", "speed limit 120", "no overtaking", "no overtaking by trucks"),
    *("priority at next junction", "priority road", "give way", "stop", "no vehicles", "no trucks", "no entry"),
    *("danger", "bend left", "bend right", "double bend", "uneven road", "slippery road", "road narrows"),
    *("road works", "traffic lights ahead", "pedestrians", "children", "cyclists", "snow or ice", "wild animals"),
    *("end of all limits", "turn right", "turn left", "ahead only", "ahead or right", "ahead or left"),
    *("keep right", "keep left", "roundabout", "end of no overtaking", "end of no overtaking by trucks"),
)
SIGN_CLASSES = (UNKNOWN, *SIGN_NAMES)

NAMES = (UNKNOWN, *COLOURS, *SIGN_NAMES)  # of a signal. A colour has the same place here as in PROPOSAL_CLASSES.
