# Traces from 1.x and early 2.x show files such as resource_arm_subnet.go.
file_prefix: arm_
# Without a source, its labeler files can't be read.
label_names: [bug, enhancement, documentation, v/1.x (legacy), v/2.x (legacy), v/3.x (legacy), v/4.x, v/5.x]
# Errors quote these in passing, so they say nothing of what an issue is about.
common_attributes: [resource_group_name, location, subscription_id, tenant_id, api_version]
common_words: [autorest, azure, subscription, group]
