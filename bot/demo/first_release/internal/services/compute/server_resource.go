package compute

func resourceServer() *schema.Resource {
	return &schema.Resource{
		Read: resourceServerRead,
		Schema: map[string]*schema.Schema{
			"name":         {Type: schema.TypeString, Required: true},
			"boot_disk_gb": {Type: schema.TypeInt, Optional: true},
		},
	}
}

func resourceServerRead(d *schema.ResourceData, meta interface{}) error {
	server, err := meta.(*clients.Client).Servers.Get(d.Id())
	if err != nil {
		return err
	}

	d.Set("name", server.Name)
	d.Set("boot_disk_gb", server.BootDisk.SizeGB)
	return nil
}
