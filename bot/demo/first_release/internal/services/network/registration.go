package network

func (r Registration) SupportedResources() map[string]*schema.Resource {
	return map[string]*schema.Resource{
		"nimbus_firewall": resourceFirewall(),
	}
}
