# Where AMCL's defaults do not suit a small robot that passes narrow doors.
/**/amcl:
  ros__parameters:
    update_min_d: 0.1  # metres between corrections
    update_min_a: 0.1  # radians between corrections
    max_beams: 120
