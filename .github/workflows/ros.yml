# The README's ROS quick start and its tests, on each supported release.
name: ROS

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted, lyrical]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: ros:${{ matrix.distro }}
      # Tests check that no process outlives a launch, and Fast DDS talks through shared memory.
      options: --init --shm-size=1g
    defaults:
      run:
        shell: bash
    env:
      DEBIAN_FRONTEND: noninteractive
      OMP_NUM_THREADS: 1
      OPENBLAS_NUM_THREADS: 1
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/dg_nav

      # The image's ROS packages must be as new as those that rosdep adds. Mesa renders the lidar.
      - name: Install dependencies
        run: |
          apt-get update
          apt-get upgrade -y
          apt-get install -y python3-venv libegl-mesa0 libgl1-mesa-dri
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y

      - name: Build
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build --packages-select dg_nav

      - name: Test
        run: |
          source install/setup.bash
          make -C src/dg_nav test
