import pytest

from scene_nodes.errors import Refusal
from scene_nodes.learning.labelled.sets import read_examples


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "a.png").touch()
    return tmp_path


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
def test_tables_are_read_as_spreadsheets_save_them(folder, separator):
    for name, text in (("index", "Name,Split\r\na,Train\r\n,\r\n"), ("boxes", "image,x,y,w,h\r\na.png,1,2,3,4\r\n")):
        (folder / f"{name}.csv").write_text(text.replace(",", separator), "utf-8-sig")
    (example,) = read_examples(folder, ("train",))
    assert [each.box for each in example.objects] == [(1, 2, 4, 6)]


@pytest.mark.parametrize("text", ["", "My set\nname,split\na,train", "name,kind\na,train"])
def test_a_table_without_its_header_first_is_refused(folder, text):
    (folder / "index.csv").write_text(text)
    with pytest.raises(Refusal, match=r"index\.csv.*split in its first line"):
        read_examples(folder, ("train",))


def test_a_set_may_box_signs_alone_and_name_them(folder):
    (folder / "index.csv").write_text("name,split\na,train")
    (folder / "boxes.csv").write_text("image,class,x,y,w,h,name\na.png,traffic_sign,1,2,3,4,stop")
    (example,) = read_examples(folder, ("train",))
    assert [(each.kinds, each.name) for each in example.signals] == [(("traffic sign",), "stop")]
    assert not example.boxes_every_road_user
