plait_add_plugin(simulator LIBRARIES plait::testkit fmt::fmt)
