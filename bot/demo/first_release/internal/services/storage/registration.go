package storage

func (r Registration) SupportedResources() map[string]*schema.Resource {
	return map[string]*schema.Resource{
		"nimbus_bucket": resourceBucket(),
	}
}
