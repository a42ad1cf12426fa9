import os
import subprocess

from lineglass.children import start_child

CHILD = """
import os
import time

from lineglass.children import follow_parent, read_orders

orders = read_orders()
follow_parent(lambda: print("wound up", flush=True))
print(orders.decode().strip(), os.read(0, 1), flush=True)
time.sleep(600)
"""


def test_a_child_gets_its_orders_leaves_standard_input_unread_and_ends_with_its_parent(tmp_path):
    (tmp_path / "child.py").write_text(CHILD)
    with start_child("child", "sweep", stdout=subprocess.PIPE, env=os.environ | {"PYTHONPATH": str(tmp_path)}) as child:
        assert child.stdout.readline().split() == [b"sweep", b"b''"]
        child.stdin.close()
        assert (child.stdout.read().strip(), child.wait()) == (b"wound up", 1)
