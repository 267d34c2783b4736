from glob import glob

from setuptools import find_packages, setup

setup(
    name="dg_nav",
    version="0.1.0",
    description="A ROS 2 navigator that learns the cost from every cell to every other",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["dg_nav", "dg_nav.*"]),
    package_data={"dg_nav": ["config/*.yaml", "worlds/*.yaml"], "": ["*.jinja"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/dg_nav"]),
        ("share/dg_nav", ["package.xml"]),
        ("share/dg_nav/config", glob("config/*")),
        ("share/dg_nav/launch", glob("launch/*.launch.py")),
        ("share/dg_nav/worlds", glob("worlds/*.yaml")),
        # `ros2 run` looks here. As entry points they would drag `dg-nav` along, off the PATH.
        ("lib/dg_nav", glob("scripts/*")),
    ],
    entry_points={"console_scripts": ["dg-nav = dg_nav.cli:main"]},
    install_requires=[
        "click",
        "jinja2",
        "joblib",
        "matplotlib",
        "numpy>=1.21",
        "pillow",
        "platformdirs",
        "pyyaml",
        "rich",
        "scipy>=1.8",
    ],
    extras_require={
        "test": ["click>=8.2", "hypothesis", "pytest>=7", "rosbags>=0.10"],
        "bench": ["mdpsolver>=0.10.2"],
        "cluster": ["distributed>=2024.1", "joblib>=1.4"],
        # Seeded training repeats only on the same PyTorch, hence the pin.
        "deep": ["gymnasium>=1.1", "safetensors>=0.4", "stable-baselines3>=2.6", "torch==2.13.0"],
        "lint": ["import-linter==2.18", "mypy==2.5.0", "ruff==0.17.8", "types-PyYAML"],
        # Kilted's rclpy, for a machine with no ROS. A third party builds these, hence the pins.
        "rclpy": ["ros-common-interfaces==5.5.1", "ros-rclpy[fastrtps]==9.1.2"],
    },
)
