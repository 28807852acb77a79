"""The Cityscapes classes. A class's train id is its place in CLASS_NAMES."""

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
}
CLASS_NAMES = tuple(CLASS_COLOURS_RGB)
CLASS_ID = {name: train_id for train_id, name in enumerate(CLASS_NAMES)}
UNLABELLED = 255

PEOPLE = ("person", "rider")
VEHICLES = ("car", "truck", "bus", "train")
TWO_WHEELERS = ("motorcycle", "bicycle")
FAMILIES = (PEOPLE, VEHICLES, TWO_WHEELERS)
VULNERABLE = PEOPLE + TWO_WHEELERS
OBJECT_CLASSES = PEOPLE + VEHICLES + TWO_WHEELERS
FIRST_OBJECT_ID = CLASS_ID["person"]
UNSURE_VEHICLE = "vehicle"
