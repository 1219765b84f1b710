plait_add_test(report LIBRARIES plait_report)
