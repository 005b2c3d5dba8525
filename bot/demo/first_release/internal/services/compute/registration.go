package compute

func (r Registration) SupportedResources() map[string]*schema.Resource {
	return map[string]*schema.Resource{
		"nimbus_server": resourceServer(),
	}
}
