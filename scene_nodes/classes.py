"""The classes of pixels and the kinds of object. A class's id is its place in CLASS_NAMES."""

CLASS_COLOURS_RGB = {
    "road": (128, 64, 128),
    "sidewalk": (244, 35, 232),
    "building": (70, 70, 70),
    "wall": (102, 102, 156),
    "fence": (190, 153, 153),
    "pole": (153, 153, 153),
    "traffic light": (250, 170, 30),
    "traffic sign": (220, 220, 0),
    "vegetation": (107, 142, 35),
    "terrain": (152, 251, 152),
    "sky": (70, 130, 180),
    "person": (220, 20, 60),
    "rider": (255, 0, 0),
    "car": (0, 0, 142),
    "truck": (0, 0, 70),
    "bus": (0, 60, 100),
    "train": (0, 80, 100),
    "motorcycle": (0, 0, 230),
    "bicycle": (119, 11, 32),
    "unknown": (255, 140, 0),  # a thing of no named class that stands on the ground, or an animal
}
CLASS_NAMES = tuple(CLASS_COLOURS_RGB)
CITYSCAPES_NAMES = CLASS_NAMES[:-1]
CLASS_ID = {name: train_id for train_id, name in enumerate(CLASS_NAMES)}
UNLABELLED = 255

PEOPLE = ("person", "rider")
VEHICLES = ("car", "truck", "bus", "train")
TWO_WHEELERS = ("motorcycle", "bicycle")
OTHER_THINGS = ("unknown", "animal")
FAMILIES = (PEOPLE, VEHICLES, TWO_WHEELERS, OTHER_THINGS)
VULNERABLE = PEOPLE + TWO_WHEELERS
OBJECT_CLASSES = PEOPLE + VEHICLES + TWO_WHEELERS
OBJECT_KINDS = OBJECT_CLASSES + OTHER_THINGS
SIGNAL_CLASSES = ("traffic light", "traffic sign")
GROUND_CLASSES = ("road", "sidewalk", "terrain")
FIRST_OBJECT_ID = CLASS_ID["person"]
SHAPELESS = "unknown"  # Where the ground ends at it, that outline is truer than its rectangle.
UNSURE_VEHICLE = "vehicle"
ANY_VEHICLE = (*VEHICLES, UNSURE_VEHICLE)
PERSON_HEIGHT_M = 1.72
