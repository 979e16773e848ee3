import os

from tools.benchmark import wheel

os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ["JAX_NUM_CPU_DEVICES"] = "8"
os.environ["HOIST_SITE"] = str(wheel.install())
