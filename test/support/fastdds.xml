<?xml version="1.0" encoding="UTF-8"?>
<!-- Peers in one test process stand for separate programs, so they talk as those would. -->
<dds xmlns="http://www.eprosima.com">
  <library_settings>
    <intraprocess_delivery>OFF</intraprocess_delivery>
  </library_settings>
</dds>
