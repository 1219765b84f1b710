extern "C" int absent_function();
extern "C" int plait_plugin() { return absent_function(); }
