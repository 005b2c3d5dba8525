package network

func resourceFirewall() *schema.Resource {
	return &schema.Resource{
		Create: resourceFirewallCreate,
		Schema: map[string]*schema.Schema{
			"ports": {Type: schema.TypeList, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}},
		},
	}
}

func resourceFirewallCreate(d *schema.ResourceData, meta interface{}) error {
	return meta.(*clients.Client).Firewalls.Create(expandPorts(d.Get("ports").([]interface{})))
}

func expandPorts(input []interface{}) []string {
	ports := make([]string, 0)
	for _, port := range input {
		ports = append(ports, port.(string))
	}
	return ports
}
