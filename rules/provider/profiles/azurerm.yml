# Traces from 1.x and early 2.x show files such as resource_arm_subnet.go.
file_prefix: arm_
