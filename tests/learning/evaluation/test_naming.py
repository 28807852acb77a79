from scene_nodes.learning.evaluation.naming import NamingResult
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.scene import Signal


def test_an_unknown_is_a_miss_and_a_wrong_name_is_a_false_alarm_too():
    boxes, result = [(20 * place, 0, 20 * place + 10, 12) for place in range(5)], NamingResult()
    labels = [
        LabelledObject(box, ("traffic light",), name=name)
        for box, name in zip(boxes, ("red", "red", "red", ""), strict=False)
    ]
    found = zip(boxes, ("red", "green", "unknown", "red", "yellow"), strict=True)
    result.add([Signal(box, 0.9, "light", name) for box, name in found], labels)
    assert result.figures() == {"labels": 3, "named": 3, "right": 1, "misnamed": 1, "reds_called_green": 1, "f1": 1 / 3}
